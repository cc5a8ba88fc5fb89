import { readFile } from 'node:fs/promises';
import path from 'node:path';

export async function attachment(folder, name) {
  return readFile(path.join(folder, name), 'utf8');
}
