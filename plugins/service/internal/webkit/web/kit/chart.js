import { h } from './dom.js';

/** @param {HTMLElement} element @param {number} share From 0 to 1. */
function sized(element, share) {
  element.style.setProperty('--share', `${100 * Math.min(share || 0, 1)}%`);
  return element;
}

/** The least round number that is no smaller. @param {number} value */
function ceiling(value) {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/**
 * @param {string} title
 * @param {{label: string, value: number}[]} points
 * @param {(value: number) => string} format
 */
export function barChart(title, points, format) {
  const top = ceiling(Math.max(...points.map((point) => point.value)));
  const marks = [points[0], points[points.length >> 1], points.at(-1)];
  return h('div', { class: 'chart', role: 'group', 'aria-label': title },
    h('div', { class: 'scale', 'aria-hidden': 'true' }, [top, top / 2, 0].map((value) => h('span', '', format(value)))),
    h('div', 'bars', points.map(({ label, value }) => {
      const tip = `${label}: ${format(value)}`;
      return h('div', { class: 'bar', role: 'img', 'aria-label': tip }, sized(h('i'), value / top));
    })),
    h('div', { class: 'marks', 'aria-hidden': 'true' }, marks.map((point) => h('span', '', point?.label))));
}

/** @param {string} label @param {number} share From 0 to 1. @param {string} [tone] */
export function meter(label, share, tone = '') {
  return h('div', { class: `meter ${tone}`, role: 'meter', 'aria-label': label, 'aria-valuenow': Math.round(100 * Math.min(share || 0, 1)) }, sized(h('i'), share));
}
