// The front page's script. A site whose nights have stopped is not built again, so only its reader can see its age.
import { describeAge } from '../site/age.js';

const now = Date.now();
for (const notice of document.querySelectorAll<HTMLElement>('[data-overdue-at]')) {
  if (now < Number(notice.dataset.overdueAt)) continue;
  notice.hidden = false;
  for (const age of notice.querySelectorAll('time')) age.textContent = describeAge(age.dateTime, now);
  const replacement = document.querySelector<HTMLTemplateElement>('#if-overdue');
  if (!replacement) continue;
  document.title = replacement.title;
  document.querySelector('h1')?.replaceChildren(replacement.content);
}
