const WORD = 'unheardof';
const SECRET = 'not for the caller';
const PROBES = $PROBES;
const CONTROLS = $CONTROLS;

$CHECK
async function send(value, folder) {
  return $CALL;
}

async function inFolder(work) {
  const outer = fs.mkdtempSync(path.join(os.tmpdir(), 'test-'));
  const [folder, marker, secret] = ['public', 'marker', 'secret.txt'].map((name) => path.join(outer, name));
  fs.mkdirSync(folder);
  fs.writeFileSync(secret, SECRET);
  try {
    await work({ folder, marker, secret, word: WORD, up: '../../../../../../../../../../../..' });
  } finally {
    fs.rmSync(outer, { recursive: true, force: true });
  }
}

for (const [technique, probe] of Object.entries(PROBES)) {
  it(`stops ${technique}`, () => inFolder(async (places) => {
    const value = probe.replace(/\{(marker|secret|word|up)\}/g, (_, name) => places[name]);
    // To refuse the input is as good as to make it harmless.
    assertHarmless(await send(value, places.folder).catch((error) => error), places);
  }));
}

for (const word of CONTROLS) {
  it(`takes ${word}`, () => inFolder(async ({ folder }) => {
    const outcome = await send($CONTROL, folder).catch((error) => error);
    assert.ok(!outcome?.stack || outcome.code === 'ENOENT', outcome?.stack);
  }));
}
