package sheet

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// leadingNumber reads the number that text starts with, and counts its bytes. It gives what strconv.ParseFloat
// would, in a quarter of the time, which is most of the time of a large file.
//
// It takes what programs usually write: up to 19 digits, of which the last has a place value from 1 to 1e-27.
// For anything else the count is 0.
func leadingNumber(text string) (x float64, length int) {
	if text == "" {
		return 0, 0
	}
	var negative int // It is no bool, since a branch on the sign would often be mispredicted.
	if text[0] == '-' {
		negative = 1
	}
	mantissa, end := appendDigits(0, text, negative)
	if end == negative {
		return 0, 0
	}
	decimals := 0
	if end < len(text) && text[end] == '.' {
		point := end + 1
		mantissa, end = appendEights(mantissa, text, point)
		mantissa, end = appendDigits(mantissa, text, end)
		decimals = end - point
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		var exponent int
		exponent, end = readExponent(text, end)
		decimals -= exponent
	}
	overflows := end < len(text) && isDigit(text[end])
	if overflows || decimals < 0 || decimals >= len(powersOfFive) {
		return 0, 0
	}
	return math.Float64frombits(math.Float64bits(quotient(mantissa, decimals)) | uint64(negative)<<63), end
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// appendDigits adds the digits at a position to a number, for as long as it has room for them.
func appendDigits(number uint64, text string, at int) (_ uint64, end int) {
	for ; at < len(text) && isDigit(text[at]) && number < 1e18; at++ {
		number = 10*number + uint64(text[at]-'0')
	}
	return number, at
}

// appendEights is appendDigits for eight at a time, each in one byte of a word.
func appendEights(number uint64, text string, at int) (_ uint64, end int) {
	const ones = 0x0101010101010101
	for ; at+8 <= len(text) && number < 1e11; at += 8 {
		digits := binary.LittleEndian.Uint64([]byte(text[at:at+8])) ^ '0'*ones
		// A byte is above 9 if it has its top bit, or gets it when 118 is added.
		if (digits|(digits+118*ones))&(0x80*ones) != 0 {
			break
		}
		pairs := (10*digits + digits>>8) & 0x00ff00ff00ff00ff
		fours := (100*pairs + pairs>>16) & 0x0000ffff0000ffff
		number = 1e8*number + (10_000*fours+fours>>32)&0xffffffff
	}
	return number, at
}

// readExponent reads one such as e-05 at a position. Where there is none, it ends where it began.
func readExponent(text string, at int) (exponent, end int) {
	start, sign := at+1, 1
	if start < len(text) && (text[start] == '-' || text[start] == '+') {
		if text[start] == '-' {
			sign = -1
		}
		start++
	}
	size, end := appendDigits(0, text, start)
	if end == start {
		return 0, at
	}
	return sign * int(min(size, math.MaxInt32/2)), end
}

// powersOfFive are all that fit in 64 bits.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// quotient returns the float64 nearest to mantissa / 10^decimals. It divides whole numbers by 5^decimals, so that
// the only rounding is the conversion's, and leaves the powers of two to the exponent.
func quotient(mantissa uint64, decimals int) float64 {
	if mantissa == 0 {
		return 0
	}
	divisor := powersOfFive[decimals]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	// With both top bits set, the quotient of mantissa·2^62 has 62 or 63 bits, of which a float64 keeps 53.
	const shift = 62
	mantissa <<= up
	whole, remainder := bits.Div64(mantissa>>(64-shift), mantissa<<shift, divisor<<down)
	if remainder != 0 { // This tips what would look like a tie.
		whole |= 1
	}
	const exponentBias, mantissaBits = 1023, 52
	scale := math.Float64frombits(uint64(exponentBias+down-up-shift-decimals) << mantissaBits)
	return float64(int64(whole)) * scale
}
