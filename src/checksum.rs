//! The CRC-32 of zlib and Ethernet.

use crc::{CRC_32_ISO_HDLC, Crc};

/// One table of 1 kB. The faster crates have sixteen, which do not compress.
static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

#[inline(never)]
pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    CRC.checksum(bytes)
}
