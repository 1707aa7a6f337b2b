import { h } from './dom.js';

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const units = /** @type {const} */ ([['year', 31_536_000], ['month', 2_592_000], ['day', 86_400], ['hour', 3600], ['minute', 60]]);

/** @param {string | number} time RFC 3339, or Unix seconds. */
const dateOf = (time) => new Date(typeof time === 'number' ? time * 1000 : time);

/** @param {string | number} time */
export const exactly = (time) => dateAndTime.format(dateOf(time));

/** Such as "5 minutes ago", with the exact time as its tip. @param {string | number} time */
export function when(time) {
  if (!time) return '';
  const seconds = (dateOf(time).getTime() - Date.now()) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  const soon = seconds > 5 ? 'in under a minute' : 'just now';
  return h('time', { title: exactly(time) }, unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : soon);
}

/** @param {number} usd */
export function money(usd) {
  const digits = usd > 0 && usd < 0.01 ? 4 : 2;
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD', maximumFractionDigits: digits });
}

/** @param {number} count */
export const compact = (count) => short.format(count);

/** @param {number} count @param {string} one @param {string} [many] */
export const plural = (count, one, many = `${one}s`) => `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** @param {number} size */
export function bytes(size) {
  if (size < 1024) return `${size} B`;
  return size < 1 << 20 ? `${Math.round(size / 1024)} KiB` : `${(size / (1 << 20)).toFixed(1)} MiB`;
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
