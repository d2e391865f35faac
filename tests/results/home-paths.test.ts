import { execaSync } from 'execa';
import { expect, it } from 'vitest';
import { commandWithoutHome, withoutHome } from '../../results/home-paths.js';

it.each([
  ['class.path=/home/a.b/x.jar:/Users/c/y.jar', 'class.path=~/x.jar:~/y.jar'],
  ['user.home=/root', 'user.home=~'],
  ['file:///home/al/z and C:\\Users\\al\\z', 'file://~/z and ~\\z'],
  ['Reading /srv/store/run/nodes/n3/data/snapshot.1', 'Reading nodes/n3/data/snapshot.1'],
  ['/rootless /opt/home/x /app/root', '/rootless /opt/home/x /app/root'],
])('%s is shown as %s', (text, shown) => {
  expect(withoutHome(text)).toBe(shown);
});

it('leaves a command that a shell reads as it read the first', () => {
  const command = `printf '%s|' /home/al/a --x=/home/al/b '/home/al/c d' 'it'\\''s /home/al'`;
  const run = (text) => execaSync('sh', ['-c', text], { env: { HOME: '/home/al' } }).stdout;
  expect(commandWithoutHome(command)).not.toContain('/home');
  expect(run(commandWithoutHome(command))).toBe(run(command));
});
