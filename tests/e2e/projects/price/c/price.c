int price(int count) { return count > 10 ? 9 * count : 10 * count; }
