pub fn price(count: u32) -> u32 {
    if count > 10 { 9 * count } else { 10 * count }
}
