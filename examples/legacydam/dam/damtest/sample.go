package damtest

import "fmt"

// Sample returns a server with 24 drawings: two shapes in four colours, for
// each of three albums.
func Sample() *Server {
	shapes := []struct{ name, svg string }{{"disc", `circle cx="32" cy="32" r="24"`}, {"square", `rect x="8" y="8" width="48" height="48"`}}
	s := new(Server)
	for year, album := range []string{"Badges", "Icons", "Posters"} {
		for month, colour := range []string{"crimson", "gold", "navy", "teal"} {
			for _, shape := range shapes {
				s.Assets = append(s.Assets, Asset{
					ID:       fmt.Sprint("A-", 1001+len(s.Assets)),
					Title:    fmt.Sprintf("A %s %s", colour, shape.name),
					Album:    album,
					Filename: fmt.Sprintf("%s-%s.svg", colour, shape.name),
					Created:  fmt.Sprintf("%d-%02d-15", 2019+year, 1+month),
					Data: fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64"><title>%s</title><%s fill="%s"/></svg>`,
						album, shape.svg, colour),
				})
			}
		}
	}
	return s
}
