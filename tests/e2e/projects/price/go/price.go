package price

func Price(count int) int {
	if count > 10 {
		return 9 * count
	}
	return 10 * count
}
