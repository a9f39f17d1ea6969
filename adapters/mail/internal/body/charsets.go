package body

import (
	"github.com/emersion/go-message/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// The charset library knows the names of IANA and of HTML. Mail programs also write the names that Windows, Java and
// Python use, and several that mean "not known", which are read like text with no label at all.
func init() {
	for _, known := range []struct {
		encoding encoding.Encoding
		names    []string
	}{
		{unicode.UTF8, []string{
			"", "unknown-8bit", "unknown", "x-unknown", "default", "default_charset", "none", "7bit", "8bit", "binary",
			"utf_8", "cp65001", "utf8mb4", "usascii", "us_ascii", "646",
		}},
		{korean.EUCKR, []string{"cp949", "cp-949", "ms949", "uhc", "x-windows-949", "ks_c_5601", "euc_kr", "euckr"}},
		{japanese.ShiftJIS, []string{"cp932", "cp-932", "windows-932", "x-ms-cp932", "shiftjis"}},
		{japanese.EUCJP, []string{"cp51932", "euc_jp", "eucjp", "eucjp-ms", "eucjp-win"}},
		{japanese.ISO2022JP, []string{"cp50220", "cp50221", "iso-2022-jp-1", "iso-2022-jp-ms", "iso2022jp", "iso2022_jp"}},
		{simplifiedchinese.GBK, []string{"cp-936", "euc-cn", "euc_cn", "euccn", "x-euc-cn"}},
		{traditionalchinese.Big5, []string{"cp950", "cp-950", "ms950", "windows-950", "x-windows-950", "big-5", "big5hkscs"}},
		{charmap.Windows874, []string{"cp874", "cp-874", "ms874", "x-windows-874", "tis620"}},
		{charmap.Windows1250, []string{"cp-1250", "win-1250", "windows1250"}},
		{charmap.Windows1251, []string{"cp-1251", "win-1251", "windows1251"}},
		{charmap.Windows1252, []string{"cp-1252", "win-1252", "windows1252", "ansi", "latin-1", "latin_1", "iso8859_1"}},
		{charmap.ISO8859_15, []string{"latin9", "iso8859_15"}},
		{charmap.CodePage850, []string{"cp-850"}},
		{charmap.Macintosh, []string{"macroman", "mac-roman", "mac_roman"}},
		// The library would turn all of such a text into one replacement character, so these are refused.
		{nil, []string{"iso-2022-kr", "csiso2022kr", "iso-2022-cn", "iso-2022-cn-ext", "replacement"}},
	} {
		for _, name := range known.names {
			charset.RegisterEncoding(name, known.encoding)
		}
	}
}
