const { execFileSync } = require('node:child_process');

exports.checksum = function (file) {
  return execFileSync('cksum', ['--', file], { encoding: 'utf8', stdio: 'pipe' }).split(' ')[0];
};
