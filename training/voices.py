"""Real voices without sensors: learners' English, telephone prompts, and the words of children's games."""

import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from phones import from_ipa
from piper.phonemize_espeak import EspeakPhonemizer
from pocketsphinx import Decoder
from speech_files import RATE_HZ, Array, Phone, is_audio, read_audio, write_audio, write_phones

SHARE = Path("/usr/share")
PROMPT_LANGUAGES = ("it_IT_m_Carlo", "ru_RU_f_IvrvoiceRU", "fr_CA_f_June", "en_US_f_Allison", "es_MX_f_Allison")
# Many voices teach more than many minutes of one, so each voice gives at most this much.
PROMPT_MINUTES, WORD_MINUTES = 10, 4
LESSON_MINUTES = {"names": 2.5, "words": 5.0, "intro": 2.0}
SENTENCES_A_LEARNER = 12
# The encoder and the engine both judge a speaker by a whole recording, so short clips are joined up to this length.
SHORTEST_S = 6
KEPT_PAUSE_S = 0.3
# eSpeak's voice for a language, where that is not its code. Its pronunciation of the others is not to be trusted.
ESPEAK_VOICES = {"en": "en-us", "en_GB": "en", "pt_BR": "pt-br", "ar": "", "he": "", "nds": "", "da": "", "nn": ""}


def pack(folder: Path, clips: Iterable[tuple[Array, list[str]]], minutes: float, rng: np.random.Generator) -> None:
    """One voice's clips, with pauses between them, as `<n>.wav`, and their phones, if all are known, as `<n>.txt`."""
    transcripts: list[list[str]] = []
    parts: list[Array] = []
    seconds, count = 0.0, 0
    for clip, phones in clips:
        if not 0.15 < len(clip) / RATE_HZ < 15 or not clip.any():
            continue
        parts += [np.zeros(int(rng.uniform(0.1, 0.4) * RATE_HZ)), clip / np.abs(clip).max()]
        transcripts.append(phones)
        if (length := sum(map(len, parts))) >= SHORTEST_S * RATE_HZ:
            # The encoder has never heard digital silence.
            write_audio(folder / f"{count:04}.wav", np.concatenate(parts) + rng.normal(0, 3e-4, length))
            if all(transcripts):
                (folder / f"{count:04}.txt").write_text(" ".join(" ".join(phones) for phones in transcripts))
            parts, transcripts, seconds, count = [], [], seconds + length / RATE_HZ, count + 1
        if seconds >= 60 * minutes:
            return


def shuffled(paths: Iterable[Path], rng: np.random.Generator) -> list[Path]:
    ordered = sorted(path for path in paths if path.suffix in (".ogg", ".wav", ".opus", ".g722"))
    return [ordered[index] for index in rng.permutation(len(ordered))]


def prompts(folder: Path, rng: np.random.Generator) -> None:
    """Asterisk's wideband prompts."""
    for language in PROMPT_LANGUAGES:
        paths = shuffled((SHARE / "asterisk/sounds" / language).rglob("*.g722"), rng)
        noises = ("silence", "beep", "monkeys", "tone")
        coded = [path.read_bytes() for path in paths if not any(noise in str(path) for noise in noises)]
        # G.722 has no header, so files can be joined before decoding, at two samples a byte.
        decode = ["ffmpeg", "-v", "error", "-f", "g722", "-i", "-", "-f", "s16le", "-"]
        samples = np.frombuffer(subprocess.check_output(decode, input=b"".join(coded)), np.int16) / 32_768
        clips = np.split(samples, 2 * np.cumsum([len(part) for part in coded]))
        pack(folder / language, ((clip, []) for clip in clips), PROMPT_MINUTES, rng)


def games() -> Iterator[tuple[str, str, dict[Path, str]]]:
    """Each voice's game and language, and what is said in each of its files, where that is written down."""
    for game, sounds in (("klettres", SHARE / "klettres"), ("ktuberling", SHARE / "ktuberling/sounds")):
        for language in sorted(path for path in sounds.iterdir() if path.is_dir() and "@" not in path.name):
            texts = dict.fromkeys(language.rglob("*"), "")
            if (index := language / "sounds.xml").exists():
                said = {
                    sounds / item.attrib["file"]: item.attrib["name"] for item in ElementTree.parse(index).iter("sound")
                }
                texts = {path: said.get(path, "") for path in texts}
            yield game, language.name, texts
    for code in ("be", "bg", "ca", "da", "el", "es", "fr", "lt", "nl", "ro", "ru"):
        texts = {}
        for path in (SHARE / "tuxpaint/stamps").rglob(f"*_desc_{code}.ogg"):
            caption = path.with_name(path.name.replace(f"_desc_{code}.ogg", ".txt"))
            lines = caption.read_text(errors="replace").splitlines() if caption.exists() else []
            texts[path] = "".join(line.partition("=")[2] for line in lines if line.startswith(f"{code}.utf8="))
        yield "tuxpaint", code, texts


def words(folder: Path, rng: np.random.Generator) -> None:
    """Syllables and words in some thirty languages."""
    espeak = EspeakPhonemizer()

    def pronounced(text: str, voice: str) -> list[str]:
        ipa = "".join("".join(part) for part in espeak.phonemize(voice, text.lower())) if text and voice else ""
        return from_ipa(ipa)

    for game, language, texts in games():
        voice = ESPEAK_VOICES.get(language, language)
        clips = ((read_audio(path), pronounced(texts[path], voice)) for path in shuffled(texts, rng))
        pack(folder / f"{game}-{language}", clips, WORD_MINUTES, rng)


def trimmed(samples: Array) -> Array:
    """Without more than a short pause at either end."""
    loud, kept = np.flatnonzero(np.abs(samples) >= 0.04 * np.abs(samples).max(initial=0)), RATE_HZ // 7
    return samples[max(loud[0] - kept, 0) : loud[-1] + kept] if len(loud) else samples


def lessons(folder: Path, corpus: Path, rng: np.random.Generator) -> None:
    """GCompris's letters, names, words and instructions in some forty languages. The last two have their own voices."""
    for language in sorted(path for path in corpus.iterdir() if path.is_dir() and not path.is_symlink()):
        voices: dict[str, list[Path]] = {}
        for path in shuffled(language.rglob("*.ogg"), rng):
            part = path.relative_to(language).parts[0]
            voices.setdefault(part if part in LESSON_MINUTES else "names", []).append(path)
        for part, paths in voices.items():
            clips = ((trimmed(read_audio(path)), list[str]()) for path in paths if is_audio(path))
            pack(folder / f"{language.name}-{part}", clips, LESSON_MINUTES[part], rng)


def align(decoder: Decoder, samples: Array, text: str) -> list[Phone]:
    """The phones of a known sentence; none if the aligner cannot follow it."""

    def listen() -> None:
        decoder.start_utt()
        decoder.process_raw((32_767 * samples).astype(np.int16).tobytes(), full_utt=True)
        decoder.end_utt()

    try:
        decoder.set_align_text(text.lower())
        listen()
        decoder.set_alignment()
        listen()
    except RuntimeError:
        return []
    # The aligner's frames are 25 ms long and 10 ms apart, and it counts from their start.
    times = [
        ((phone.start + 0.75) / 100, phone.duration / 100, phone.name) for phone in decoder.get_alignment().phones()
    ]
    return [(start, start + length, name if name.isalpha() and name != "SIL" else "") for start, length, name in times]


def learners(folder: Path, corpus: Path) -> None:
    """speechocean762, with model-labelled phone times."""
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    lines = (line for part in ("train", "test") for line in (corpus / part / "text").read_text().splitlines())
    texts = dict(line.split(maxsplit=1) for line in lines)
    for speaker in sorted((corpus / "WAVE").iterdir()):
        for path in sorted(path for path in speaker.iterdir() if path.stem in texts)[:SENTENCES_A_LEARNER]:
            samples = read_audio(path)
            phones = [phone for phone in align(decoder, samples, texts[path.stem]) if phone[2]]
            if phones:
                start_s = max(phones[0][0] - KEPT_PAUSE_S, 0)
                kept = samples[int(start_s * RATE_HZ) : int((phones[-1][1] + KEPT_PAUSE_S) * RATE_HZ)]
                out = folder / speaker.name / f"{path.stem}.wav"
                write_audio(out, kept)
                write_phones(out.with_suffix(".TextGrid"), [(a - start_s, b - start_s, name) for a, b, name in phones])
