// Added to @jupyter/builder's own configuration, so that it reads TypeScript directly.
module.exports = {
  // The default ids are hashes, some of them of absolute paths.
  optimization: { moduleIds: 'natural', chunkIds: 'natural' },
  resolve: { extensions: ['.ts', '.tsx', '.js'] },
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
