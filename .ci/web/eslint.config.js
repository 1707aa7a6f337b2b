import js from '@eslint/js';
import globals from 'globals';

const parsesHTML = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'createContextualFragment', 'parseFromString', 'srcdoc'];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
      'no-restricted-properties': ['error', ...parsesHTML.map((property) => ({ property, message: 'Build elements with h().' }))],
    },
  },
];
