// Added to @jupyter/builder's own configuration, so that it reads TypeScript directly.
module.exports = {
  // Module ids come from paths, which must not depend on where node_modules really is.
  resolve: { extensions: ['.ts', '.tsx', '.js'], symlinks: false },
  resolveLoader: { symlinks: false },
  module: {
    rules: [
      {
        test: /\.tsx?$/,
        loader: 'builtin:swc-loader',
        options: { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } },
      },
    ],
  },
};
