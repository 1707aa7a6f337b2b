/** @param {number} x @param {number} y @param {number} r */
const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** @param {number} x @param {number} y @param {number} width @param {number} height */
const box = (x, y, width, height) => `M${x + 2} ${y}h${width - 4}q2 0 2 2v${height - 4}q0 2-2 2h${4 - width}q-2 0-2-2v${4 - height}q0-2 2-2`;

const ring = circle(12, 12, 9);

/** Strokes on a square of 24. */
const paths = {
  agents: `${circle(9, 8, 3.5)}M2.5 20q.5-5.5 6.5-5.5t6.5 5.5M16 4.7a3.5 3.5 0 0 1 0 6.6M18.5 15q2.7 1.4 3 5`,
  alert: 'M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.2',
  attach: 'M18 8v7.5a6 6 0 0 1-12 0V7a4 4 0 0 1 8 0v8.5a2 2 0 0 1-4 0V8',
  audit: `${box(5, 3, 14, 18)}M9 8h6M9 12h6M9 16h3`,
  channels: 'M21 4L3 11l7 3 3 7zM10 14l5-4.5',
  chat: 'M6 4h12q3 0 3 3v7q0 3-3 3h-6l-5 4v-4H6q-3 0-3-3V7q0-3 3-3',
  check: 'M5 12.5l4.5 4.5L19 7',
  chevron: 'M9 6l6 6-6 6',
  clock: `${ring}M12 7v5l3.5 2`,
  close: 'M6 6l12 12M18 6L6 18',
  copy: `${box(9, 9, 12, 12)}M5 15q-2 0-2-2V5q0-2 2-2h8q2 0 2 2`,
  down: 'M12 5v14M6 13l6 6 6-6',
  edit: 'M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5',
  file: 'M7 3h7l5 5v11q0 2-2 2H7q-2 0-2-2V5q0-2 2-2M14 3v5h5',
  info: `${ring}M12 11v5.5M12 7.7v.2`,
  key: `${circle(8, 15, 4.5)}M11.3 11.7L20 3M16.5 6.5l3 3`,
  leave: 'M10 4H6q-2 0-2 2v12q0 2 2 2h4M10 12h11M17 8l4 4-4 4',
  list: `${box(3, 4, 18, 16)}M9.5 4v16`,
  memory: 'M8 3h8q2 0 2 2v16l-6-4.5L6 21V5q0-2 2-2',
  menu: 'M4 7h16M4 12h16M4 17h16',
  models: `${box(6, 6, 12, 12)}M10 10h4v4h-4zM10 3v3M14 3v3M10 18v3M14 18v3M3 10h3M3 14h3M18 10h3M18 14h3`,
  moon: 'M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5',
  overview: `${box(3.5, 3.5, 7, 9)}${box(13.5, 3.5, 7, 5)}${box(3.5, 15.5, 7, 5)}${box(13.5, 11.5, 7, 9)}`,
  play: 'M7 4.5v15L19.5 12z',
  plugins: 'M9 3v4M15 3v4M6 7h12v4a6 6 0 0 1-12 0zM12 17v4',
  plus: 'M12 5v14M5 12h14',
  reef: 'M12 21V4M12 16q-7 0-7-7M12 13q6 0 6-7M12 10q-3.5-.5-3.5-4M12 19q7 0 7.5-5',
  refresh: 'M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5',
  screen: `${box(3, 4, 18, 12)}M12 16v4M8 20h8`,
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L20.5 20.5`,
  settings: `M4 7h8M17 7h3M4 17h3M12 17h8${circle(14.5, 7, 2.5)}${circle(9.5, 17, 2.5)}`,
  shield: 'M12 3l8 3v5.5q0 6.5-8 9.5-8-3-8-9.5V6z',
  skills: 'M12 3q1 8 9 9-8 1-9 9-1-8-9-9 8-1 9-9',
  spend: 'M4 20h16M7 16v-5M12 16V5M17 16V9',
  stop: box(6.5, 6.5, 11, 11),
  sun: `${circle(12, 12, 4)}M12 2.5v2M12 19.5v2M2.5 12h2M19.5 12h2M5.3 5.3l1.4 1.4M17.3 17.3l1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4`,
  tool: `${box(3, 4, 18, 16)}M7.5 9.5l3 2.5-3 2.5M13 15h4`,
  traces: 'M3 12h4l3-7 4 14 3-7h4',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5',
  up: 'M12 19V5M6 11l6-6 6 6',
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export function icon(name) {
  const space = 'http://www.w3.org/2000/svg';
  const svg = document.createElementNS(space, 'svg');
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.setAttribute('class', `icon icon-${name}`);
  svg.setAttribute('aria-hidden', 'true');
  svg.appendChild(document.createElementNS(space, 'path')).setAttribute('d', paths[name]);
  return svg;
}
