//! Opus, which symphonia can take out of its containers but cannot decode.

use symphonia::core::audio::{
    AsGenericAudioBufferRef, AudioBuffer, AudioMut, AudioSpec, Channels, GenericAudioBufferRef,
};
use symphonia::core::codecs::CodecInfo;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, FinalizeResult};
use symphonia::core::errors::{Error, Result, unsupported_error};
use symphonia::core::packet::PacketRef;

/// Containers count Opus in samples at this rate, whatever it was recorded at.
const RATE_HZ: u32 = 48_000;
/// 120 ms.
const LONGEST_PACKET: usize = opus_decoder::OpusDecoder::MAX_FRAME_SIZE_48K;

/// The samples to drop at the start, by RFC 7845's identification header. None for another codec.
pub fn pre_skip(parameters: &AudioCodecParameters) -> Option<u64> {
    let header = parameters.extra_data.as_deref()?.strip_prefix(b"OpusHead")?;
    Some(u16::from_le_bytes(*header.get(2..)?.first_chunk()?).into())
}

pub struct Opus {
    parameters: AudioCodecParameters,
    decoder: opus_decoder::OpusDecoder,
    interleaved: Vec<f32>,
    decoded: AudioBuffer<f32>,
}

impl Opus {
    pub fn boxed(parameters: &AudioCodecParameters) -> Result<Box<dyn AudioDecoder>> {
        let channels = parameters.channels.as_ref().map_or(0, Channels::count);
        let Ok(decoder) = opus_decoder::OpusDecoder::new(RATE_HZ, channels) else {
            return unsupported_error("Opus with more than two channels");
        };
        let decoded = AudioBuffer::new(AudioSpec::new(RATE_HZ, Channels::Discrete(channels as u16)), LONGEST_PACKET);
        Ok(Box::new(Self {
            parameters: parameters.clone(),
            decoder,
            interleaved: vec![0.0; channels * LONGEST_PACKET],
            decoded,
        }))
    }
}

impl AudioDecoder for Opus {
    fn codec_info(&self) -> &CodecInfo {
        &CodecInfo { short_name: "opus", long_name: "Opus", profiles: &[] }
    }

    fn reset(&mut self) {
        self.decoder.reset();
    }

    fn codec_params(&self) -> &AudioCodecParameters {
        &self.parameters
    }

    fn decode_ref(&mut self, packet: &PacketRef<'_>) -> Result<GenericAudioBufferRef<'_>> {
        let frames = self.decoder.decode_float(packet.data, &mut self.interleaved, false);
        let frames = frames.map_err(|_| Error::DecodeError("an Opus packet is malformed"))?;
        self.decoded.clear();
        self.decoded.render_uninit(Some(frames));
        self.decoded
            .copy_from_slice_interleaved(&&self.interleaved[..frames * self.interleaved.len() / LONGEST_PACKET]);
        self.decoded.trim(packet.trim_start.get() as usize, packet.trim_end.get() as usize);
        Ok(self.last_decoded())
    }

    fn finalize(&mut self) -> FinalizeResult {
        FinalizeResult::default()
    }

    fn last_decoded(&self) -> GenericAudioBufferRef<'_> {
        self.decoded.as_generic_audio_buffer_ref()
    }
}
