// `node main.js zoo.cfg`: the server without the rest of the command line, as the harness launches it.
import { runServerOrExit } from './run.js';

await runServerOrExit(process.argv[2] ?? 'zoo.cfg');
