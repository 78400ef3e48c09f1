import js from '@eslint/js';

export default [
  { ignores: ['build*/', '.cache/'] },
  js.configs.recommended,
  {
    rules: {
      'no-undef': 'off', // tsc checks names, and knows the globals.
      'no-var': 'error',
      'prefer-const': 'error',
      eqeqeq: ['error', 'always', { null: 'ignore' }],
    },
  },
  {
    // These files are joined into one script, and share its scope.
    files: ['exporter/page/**/*.js'],
    languageOptions: { sourceType: 'script' },
    rules: {
      'no-unused-vars': ['error', { vars: 'local' }],
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: 'Names come from watched processes: add them as text.',
        })),
      ],
    },
  },
];
