package mockserver

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// The paths of a SkillSite's indexes.
const (
	SkillIndexPath       = "/.well-known/agent-skills/index.json"
	LegacySkillIndexPath = "/.well-known/skills/index.json"
)

// A SkillFile is an archive entry of a skill. For a symbolic link, Content is the target.
type SkillFile struct {
	Path, Content string
	Mode          fs.FileMode
}

// NewSkillManifest returns a valid SKILL.md.
func NewSkillManifest(name, body string) SkillFile {
	return SkillFile{
		Path: "SKILL.md", Content: "---\nname: " + name + "\ndescription: A skill for tests.\n---\n" + body,
		Mode: 0o644,
	}
}

// A SkillSite is a loopback site that publishes Agent Skills.
type SkillSite struct {
	*httptest.Server

	mu       sync.Mutex
	routes   map[string]http.HandlerFunc
	entries  map[string]skillEntry
	requests []string
}

type skillEntry struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Type        string   `json:"type,omitempty"`
	URL         string   `json:"url,omitempty"`
	Digest      string   `json:"digest,omitempty"`
	Files       []string `json:"files,omitempty"`
}

type skillIndex struct {
	Schema string       `json:"$schema,omitempty"`
	Skills []skillEntry `json:"skills"`
}

// StartSkillSite starts an empty site. The caller must Close it.
func StartSkillSite() *SkillSite {
	s := &SkillSite{routes: map[string]http.HandlerFunc{}, entries: map[string]skillEntry{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.URL.Path)
		handle := s.routes[r.URL.Path]
		s.mu.Unlock()
		if handle == nil {
			handle = http.NotFound
		}
		handle(w, r)
	}))
	return s
}

// SetHandler sets the handler of path.
func (s *SkillSite) SetHandler(path string, handle http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[path] = handle
}

// SetContent serves content at path.
func (s *SkillSite) SetContent(path string, content []byte) {
	s.SetHandler(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
}

// PublishSkill lists content, of the type "archive" or "skill-md", in the index, and
// serves it at /downloads/NAME.
func (s *SkillSite) PublishSkill(name, kind string, content []byte) {
	s.SetContent("/downloads/"+name, content)
	s.mu.Lock()
	s.entries[name] = skillEntry{
		Name: name, Description: "A skill.", Type: kind, URL: "../../downloads/" + name,
		Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(content)),
	}
	index := skillIndex{
		Schema: "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
		Skills: slices.Collect(maps.Values(s.entries)),
	}
	s.mu.Unlock()
	s.serveIndex(SkillIndexPath, index)
}

// PublishLegacySkill publishes files as the only skill in the legacy index.
func (s *SkillSite) PublishLegacySkill(name string, files ...SkillFile) {
	entry := skillEntry{Name: name, Description: "A skill."}
	for _, file := range files {
		entry.Files = append(entry.Files, file.Path)
		s.SetContent("/.well-known/skills/"+name+"/"+file.Path, []byte(file.Content))
	}
	s.serveIndex(LegacySkillIndexPath, skillIndex{Skills: []skillEntry{entry}})
}

func (s *SkillSite) serveIndex(path string, index skillIndex) {
	s.SetHandler(path, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(index) })
}

// DrainRequests returns the paths requested since the previous call.
func (s *SkillSite) DrainRequests() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	paths = s.requests
	s.requests = nil
	return paths
}

// BuildTarGz returns a .tar.gz archive of files, without validating their paths.
func BuildTarGz(files ...SkillFile) []byte {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressor)
	for _, file := range files {
		header := &tar.Header{Name: file.Path, Mode: int64(file.Mode.Perm())}
		switch {
		case file.Mode.IsDir():
			header.Typeflag = tar.TypeDir
		case file.Mode&fs.ModeSymlink != 0:
			header.Typeflag = tar.TypeSymlink
			header.Linkname = file.Content
		default:
			header.Size = int64(len(file.Content))
		}
		panicOnError(w.WriteHeader(header))
		_, err := w.Write([]byte(file.Content[:header.Size]))
		panicOnError(err)
	}
	panicOnError(w.Close())
	panicOnError(compressor.Close())
	return archive.Bytes()
}

// BuildZip returns a .zip archive of files, without validating their paths.
func BuildZip(files ...SkillFile) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, file := range files {
		header := &zip.FileHeader{Name: file.Path, Method: zip.Deflate}
		header.SetMode(file.Mode)
		content, err := w.CreateHeader(header)
		panicOnError(err)
		_, err = content.Write([]byte(file.Content))
		panicOnError(err)
	}
	panicOnError(w.Close())
	return archive.Bytes()
}

// panicOnError panics if err is not nil. Writing an in-memory archive fails only for invalid test input.
func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}
