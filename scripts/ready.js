// Installs and builds, so that `npm start`, `npm test` and `npm pack` work on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const install = 'npm ci --include=dev --ignore-scripts --no-audit --no-fund';
// Standard output is kept for the command that follows, which may print JSON.
const options = { stdio: ['ignore', 2, 2] };

if (!existsSync('node_modules/typescript')) execSync(install, options);
execSync('npm run --silent build', options);
