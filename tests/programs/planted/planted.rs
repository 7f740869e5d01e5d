// Spends a quarter of a second in the planted function that its argument names, and little anywhere else.
use std::io::Read;
use std::time::Instant;

#[inline(never)]
fn copy_frame(bytes: &mut Vec<u8>) {
    bytes.copy_within(1.., 0); // planted: copy_frame
    bytes[0] = bytes[0].wrapping_add(1);
}

#[inline(never)]
fn checksum(bytes: &mut Vec<u8>) {
    bytes[0] = bytes.iter().copied().fold(1, u8::wrapping_mul); // planted: checksum
}

#[inline(never)]
fn read_noise(bytes: &mut Vec<u8>) {
    std::fs::File::open("/dev/urandom").unwrap().read_exact(bytes).unwrap(); // planted: read_noise
}

fn main() {
    let planted = match std::env::args().nth(1).unwrap().as_str() {
        "copy_frame" => copy_frame,
        "checksum" => checksum,
        _ => read_noise,
    };
    let (mut bytes, start) = (vec![3; 1 << 20], Instant::now());
    while start.elapsed().as_millis() < 250 {
        planted(&mut bytes);
    }
    println!("{}", bytes[0]);
}
