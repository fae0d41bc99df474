package aem

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/waybill/waybill/internal/names"
)

// families lists extensions of formats that look alike from their first bytes.
// It also tells an extension from the end of a name such as "report.final".
var families = [...]string{
	".jpg .jpeg .jpe .jfif .jif .mpo .thm",
	".png .apng",
	".gif", ".webp", ".bmp .dib", ".ico .cur", ".tga", ".exr", ".svg", ".wmf", ".emf", ".pict .pct", ".cdr",
	".tiff .tif .dng .raw .cr2 .nef .nrw .arw .sr2 .srf .srw .pef .erf .kdc .dcr .mos .iiq .3fr .fff .orf .rw2 .raf .ptif",
	".jp2 .jpf .jpx .j2k",
	".heic .heif .hif .avif",
	".psd .psb",
	".pdf .ai .ait",
	".ps .eps .epsf .ai .ait",
	".indd .indt", ".idml",
	".mp4 .m4v .m4a .m4b .m4p .mov .qt .f4v .3gp .3g2 .cr3",
	".mpeg .mpg .mpe .m2v .vob .mts .m2ts", ".mxf", ".avi",
	".asf .wmv .wma", ".mkv .mka .webm", ".ogg .oga .ogv .opus",
	".mp3 .mp2 .mpga", ".wav .bwf", ".aiff .aif .aifc", ".midi .mid", ".flac", ".aac",
	".docx .docm .dotx .dotm", ".xlsx .xlsm .xlsb .xltx .xltm .xlam", ".pptx .pptm .ppsx .ppsm .potx .potm",
	".doc .dot .rtf", ".xls .xlt", ".ppt .pps .pot", ".odt", ".ods", ".odp", ".epub",
	".ttf .otf .ttc", ".woff", ".woff2", ".exe .dll", ".sqlite .sqlite3 .db", ".dwg .dwt", ".glb",
	".gz .tgz .svgz", ".tar", ".zip", ".7z", ".rar", ".txt", ".csv", ".xml", ".json", ".html .htm",
}

// extensionLike matches the extension of a format that is not listed, and not
// the end of "v1.2" or "St. Ives".
var extensionLike = regexp.MustCompile(`^\.[0-9]?[a-z][a-z0-9]*$`)

// A format is what a media type says about a file's name.
type format struct {
	ext string
	// others are the further extensions that such a file can have.
	others []string
	// vague is set if many formats look so, such as text, XML and zip archives.
	vague bool
}

func formatOf(mediaType string) format {
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	known := mimetype.Lookup(strings.TrimSpace(mediaType))
	if known == nil || known.Extension() == "" {
		return format{ext: ".bin", vague: true}
	}
	f := format{ext: known.Extension(), vague: known.Is("application/zip")}
	for m := known; m != nil; m = m.Parent() {
		f.vague = f.vague || m.Is("text/plain") && f.ext != ".svg"
	}
	for _, family := range families {
		if members := strings.Fields(family); slices.Contains(members, f.ext) {
			f.others = append(f.others, members...)
		}
	}
	return f
}

// complete adds the format's extension to a name that has none. It keeps the
// extension of another format, and reports that it is wrong.
func (f format) complete(name string) (whole string, wrong bool) {
	_, ext := names.SplitExt("x" + name) // all of ".png" is an extension
	switch ext = strings.ToLower(ext); {
	case ext == f.ext || slices.Contains(f.others, ext) || f.vague && extensionLike.MatchString(ext):
		return name, false
	case ext != "" && slices.ContainsFunc(families[:], func(family string) bool { return strings.Contains(family+" ", ext+" ") }):
		return name, true
	}
	return name + f.ext, false
}
