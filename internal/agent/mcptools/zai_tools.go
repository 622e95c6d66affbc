package mcptools

import (
	"errors"
	"strings"
)

const searchName = "web_search"

type searchInput struct {
	// Domain is empty to search the whole web.
	Domain string `json:"domain,omitempty" jsonschema:"Search only this site."`
	// Query may not be empty.
	Query string `json:"query" jsonschema:"What to search for."`
}

// searchTool searches from location, which is "us" or "cn".
func searchTool(location string) zaiTool {
	const description = "Search the web, and get titles, addresses and summaries."
	return newZAITool(searchName, description, "web_search_prime", func(in searchInput) (zaiCall, error) {
		arguments := map[string]string{
			"search_query":         in.Query,
			"search_domain_filter": in.Domain,
			"location":             location,
		}
		return zaiCall{"web_search_prime", arguments}, nil
	})
}

type readerInput struct {
	// URL is fetched by Z.ai, and not from this machine.
	URL string `json:"url" jsonschema:"Its address."`
}

func readerTool() zaiTool {
	const description = "Get the text of a public web page."
	return newZAITool("web_read", description, "webReader", func(in readerInput) (zaiCall, error) {
		return zaiCall{"webReader", map[string]string{"url": in.URL}}, nil
	})
}

type repositoryInput struct {
	// File is empty unless a file is to be read.
	File string `json:"file,omitempty" jsonschema:"The path of a file to read."`
	// Folder counts only if File and Query are empty.
	Folder string `json:"folder,omitempty" jsonschema:"The folder to list. The default is the root."`
	// Query is empty unless the docs are to be searched.
	Query string `json:"query,omitempty" jsonschema:"A question about it."`
	// Repo may not be empty.
	Repo string `json:"repo" jsonschema:"As owner/name."`
}

func repositoryTool() zaiTool {
	const description = "Look into a public GitHub repository: search its docs with query, read one file, " +
		"or else list a folder."
	return newZAITool("repo_read", description, "read_file", func(in repositoryInput) (zaiCall, error) {
		switch {
		case in.Query != "" && in.File != "":
			return zaiCall{}, errors.New("give query or file, not both")
		case in.Query != "":
			return zaiCall{"search_doc", map[string]string{"repo_name": in.Repo, "query": in.Query}}, nil
		case in.File != "":
			return zaiCall{"read_file", map[string]string{"repo_name": in.Repo, "file_path": in.File}}, nil
		}
		return zaiCall{"get_repo_structure", map[string]string{"repo_name": in.Repo, "dir_path": in.Folder}}, nil
	})
}

type visionInput struct {
	// Image is taken as a path unless it starts with http:// or https://.
	Image string `json:"image" jsonschema:"A file in the workspace, or a web address."`
	// Prompt may not be empty.
	Prompt string `json:"prompt" jsonschema:"What to find out."`
}

func (b *Box) visionTool() zaiTool {
	const description = "Have a vision model answer a question about an image."
	return newZAITool("vision", description, "analyze_image", func(in visionInput) (_ zaiCall, err error) {
		source := in.Image
		if !strings.HasPrefix(source, "https://") && !strings.HasPrefix(source, "http://") {
			source, err = b.workspace.Resolve(source)
		}
		return zaiCall{"analyze_image", map[string]string{"image_source": source, "prompt": in.Prompt}}, err
	})
}
