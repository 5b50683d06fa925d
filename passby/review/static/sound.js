// The sound and the picture of the time around a moment, and playing it.
import { Refusal, ask, site } from "../hub.js";

const KEPT = 12;
const audio = new AudioContext();
const views = new Map();
let playing = null;

async function fetchSound(middle) {
  const response = await fetch(`/api/sound?at_s=${middle}`);
  if (!response.ok) throw new Refusal((await response.json()).error);
  return audio.decodeAudioData(await response.arrayBuffer());
}

/** Gives `{middle, sound, spectrogram, level_db}`. The latest few are kept. */
export function viewAt(middle) {
  const view = views.get(middle) ?? Promise.all([ask(`/api/picture?at_s=${middle}`), fetchSound(middle)])
    .then(([picture, sound]) => ({ middle, sound, ...picture }));
  view.catch(() => views.delete(middle));
  views.delete(middle);
  views.set(middle, view);
  if (views.size > KEPT) views.delete(views.keys().next().value);
  return view;
}

export function play(view, from, to) {
  stop();
  const start = view.middle - site.shown_s;
  from = Math.max(from, start, 0);
  const source = new AudioBufferSourceNode(audio, { buffer: view.sound });
  source.connect(audio.destination);
  source.onended = () => playing?.source === source && stop();
  source.start(0, from - start, to - from);
  playing = { source, offset: from - audio.currentTime };
  audio.resume();
}

export function stop() {
  playing?.source.stop();
  playing = null;
}

/** The time that is being heard, or null. */
export const playhead = () => playing && playing.offset + audio.currentTime;
