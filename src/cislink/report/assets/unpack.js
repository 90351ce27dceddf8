// Reads what report/packing.py wrote. A block is decoded when it is first needed.

const blockText = (name) => document.getElementById(`block-${name}`).textContent;

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const unpackText = async (name) => new TextDecoder().decode(await inflate(blockText(name)));
const unpackRecord = async (name) => JSON.parse(await unpackText(name));

async function unpackArray(base64) {
  const bytes = await inflate(base64);
  const width = bytes[0];
  if (width === 1) return bytes.subarray(1);
  const values = new Uint32Array((bytes.length - 1) / width);
  for (let plane = 0, at = 1; plane < width; plane++) {
    for (let i = 0; i < values.length; i++) values[i] |= bytes[at++] << (8 * plane);
  }
  return values;
}

const unpackArrays = (name) => Promise.all(blockText(name).split(" ").map(unpackArray));
const signed = (step) => (step >>> 1) ^ -(step & 1);
const scoreOf = (code) => Math.max(code / 10000, (code - 45) / 1000, (code - 135) / 100);

function fromSteps(steps) {
  const values = new Uint32Array(steps.length);
  for (let i = 0, value = 0; i < steps.length; i++) values[i] = value += signed(steps[i]);
  return values;
}

/** `load(sample)`, done once for all samples that give the same key. */
function once(keyOf, load) {
  const known = new Map();
  return (sample) => {
    const key = keyOf(sample);
    if (!known.has(key)) known.set(key, load(sample));
    return known.get(key);
  };
}
