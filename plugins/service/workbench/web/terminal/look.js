import { stored } from '../kit/storage.js';

const chosenSize = stored('font-size');

export const fontSizes = [10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 24];

export const fontSize = {
  get: () => Number(chosenSize.get()) || (innerWidth < 760 ? 12 : 14),
  set: chosenSize.set,
};

export const darkSystem = matchMedia('(prefers-color-scheme: dark)');

export const isDark = () => (document.documentElement.dataset.theme || (darkSystem.matches && 'dark')) === 'dark';

const names = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white',
  'brightBlack', 'brightRed', 'brightGreen', 'brightYellow', 'brightBlue', 'brightMagenta', 'brightCyan', 'brightWhite'];

const palettes = {
  light: '#182221 #be2f28 #17733f #8f5700 #1f5fbf #8a3fb0 #0b756e #c9cfcd #5b6866 #d8443b #1d8a4c #a86a00 #3574d4 #a054c8 #108c83 #ffffff',
  dark: '#293033 #f47a70 #66d194 #efb95a #74aef5 #cf9bf0 #55cdbf #cdd5d4 #738180 #ff9d94 #8ae3b0 #f8d088 #9cc6fa #e0b8f8 #84e2d7 #ffffff',
};

/** The options of xterm.js that follow the page's theme and settings. */
export function look() {
  const { backgroundColor: background, color: foreground } = getComputedStyle(document.body);
  const dark = isDark();
  const colors = palettes[dark ? 'dark' : 'light'].split(' ');
  return {
    fontSize: fontSize.get(),
    fontFamily: getComputedStyle(document.body).getPropertyValue('--mono'),
    minimumContrastRatio: dark ? 1 : 3, // Most programs pick their colours for a dark ground.
    theme: {
      background, foreground, cursor: colors[6], cursorAccent: background, selectionBackground: `${colors[6]}50`,
      ...Object.fromEntries(names.map((name, i) => [name, colors[i]])),
    },
  };
}
