const { execSync } = require('node:child_process');

exports.checksum = function (file) {
  return execSync(`cksum -- "${file}"`, { encoding: 'utf8', stdio: 'pipe' }).split(' ')[0];
};
