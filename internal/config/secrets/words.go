package secrets

import (
	"strings"
	"time"
)

// commonSuccessors has, for each letter from a to z, the letters that commonly follow it
// in English words. It covers about 40% of all letter pairs.
var commonSuccessors = [26]string{
	"bcdgiklmnprstuvwy", "aeiloruy", "acehiklortu", "adeiorsu", "abcdefglmnpqrstvwxy", "aefilortu", "aehiloru",
	"aeiotu", "abcdefglmnoprstvz", "aeosu", "eis", "adeilostuy", "abeimopu", "acdefgikostuv",
	"abcdfgjklmnoprstuvw", "aehiloprtu", "u", "acdegikmnorstuvy", "acehikopstuy", "aehiorstuy", "abcdeilmnprst",
	"aeio", "aehios", "pt", "enps", "ae",
}

// isEnglishText reports whether run, which is alphanumeric, reads as concatenated English
// words with an optional version number or year at the end.
func isEnglishText(run string) bool {
	const maxDigitCount = 4
	words := strings.ToLower(strings.TrimRight(run, digits))
	if len(run)-len(words) > maxDigitCount || !consistsOf(words, letters) {
		return false
	}
	rarePairCount := 0
	for i := 1; i < len(words); i++ {
		if strings.IndexByte(commonSuccessors[words[i-1]-'a'], words[i]) < 0 {
			rarePairCount++
		}
	}
	// The boundary between two words is often a rare pair.
	const minLettersPerRarePair = 5
	return rarePairCount <= len(words)/minLettersPerRarePair
}

// isDate reports whether text is a date from 1990 to 2099 in the format YYYYMMDD.
func isDate(text string) bool {
	date, err := time.Parse("20060102", text)
	return err == nil && date.Year() >= 1990 && date.Year() <= 2099
}
