exports.price = (count) => (count > 10 ? 9 * count : 10 * count);
