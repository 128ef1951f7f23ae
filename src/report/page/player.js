
// The clock. While a sound plays, the position is that sound's own.

class Player {
  constructor(onChange) {
    Object.assign(this, { onChange, position: 0, speed: 1, playing: false, sounds: new Map() });
    this.name = byId("recording-wav") ? "recording" : "resynthesis";
  }

  /** The recording starts at time zero, and the resynthesis at the first frame. */
  get startSeconds() {
    return this.name === "recording" ? 0 : data.start_s;
  }

  /** A sound is decoded when it is first played, so that a long page opens quickly. */
  get audio() {
    if (!this.sounds.has(this.name)) {
      const wav = new Blob([fromBase64(byId(`${this.name}-wav`).textContent)], { type: "audio/wav" });
      const [name, audio] = [this.name, new Audio(URL.createObjectURL(wav))];
      // A media key plays or pauses the sound itself.
      audio.onplay = audio.onpause = () => name === this.name && audio.paused === this.playing && !audio.ended && this.toggle();
      this.sounds.set(name, audio);
    }
    return this.sounds.get(this.name);
  }

  play() {
    if (this.position >= lastFrame) this.position = 0;
    const audio = Object.assign(this.audio, { playbackRate: this.speed });
    audio.currentTime = secondsAt(this.position) - this.startSeconds;
    audio.play().catch((error) => {
      // Pausing before the sound has started aborts it, which is no failure.
      if (error.name === "AbortError") return;
      this.pause();
      addNote(`The sound cannot be played: ${error.message}`);
    });
    this.playing = true;
    const follow = () => {
      this.position = audio.ended ? lastFrame : clamp(positionAt(audio.currentTime + this.startSeconds), 0, lastFrame);
      if (this.position >= lastFrame) return this.pause();
      this.onChange();
      this.request = requestAnimationFrame(follow);
    };
    this.request = requestAnimationFrame(follow);
    this.onChange();
  }

  pause() {
    if (this.playing) this.audio.pause();
    cancelAnimationFrame(this.request);
    this.playing = false;
    this.position = Math.round(this.position);
    this.onChange();
  }

  toggle() {
    this.playing ? this.pause() : this.play();
  }

  /** Changes the position, the speed or the sound, and plays on if it was playing. */
  set(changes) {
    const wasPlaying = this.playing;
    if (wasPlaying) this.pause();
    Object.assign(this, changes);
    this.position = clamp(Math.round(this.position), 0, lastFrame);
    if (wasPlaying && this.position < lastFrame) this.play();
    else this.onChange();
  }

  step(frames) {
    if (this.playing) this.pause();
    this.set({ position: this.position + frames });
  }
}
