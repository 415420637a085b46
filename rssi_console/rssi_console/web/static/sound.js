// The tones. They run on the audio clock, which goes on when a browser slows a hidden page's timers.

const context = new AudioContext();

/** Return the volume of an endless tone that is chopped `beatHz` times a second. */
function beeper(type, pitchHz, beatHz) {
  const tone = new OscillatorNode(context, { type, frequency: pitchHz });
  const beat = new OscillatorNode(context, { type: 'square', frequency: beatHz });
  const chopper = new GainNode(context, { gain: 0.5 });
  const volume = new GainNode(context, { gain: 0 });
  beat.connect(new GainNode(context, { gain: 0.5 })).connect(chopper.gain);
  tone.connect(chopper).connect(volume).connect(context.destination);
  tone.start();
  beat.start();
  return volume.gain;
}

const alarm = beeper('square', 1400, 3);
const lost = beeper('sawtooth', 440, 0.7);

/** A browser keeps a page silent until it has been touched. */
export const audible = () => context.state === 'running';

export const unlock = () => context.resume();

export function setAlarm(sounding) {
  alarm.value = sounding ? 0.7 : 0;
}

export function expectNoData() {
  lost.cancelScheduledValues(0);
  lost.setValueAtTime(0, context.currentTime);
}

/** Start the "no data" tone in this many seconds, unless this is called again first. */
export function expectDataWithin(seconds) {
  expectNoData();
  lost.setValueAtTime(0.3, context.currentTime + seconds);
}

export function chime(...pitchesHz) {
  if (!audible()) return;
  pitchesHz.forEach((frequency, index) => {
    const start = context.currentTime + index * 0.18;
    const tone = new OscillatorNode(context, { type: 'triangle', frequency });
    tone.connect(new GainNode(context, { gain: 0.5 })).connect(context.destination);
    tone.start(start);
    tone.stop(start + 0.15);
  });
}
