package libxml

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const lxmlVersion = "6.2.1"

// The variables by which a user chooses the Python, and the folder that lxml is installed in.
const (
	pythonVariable = "DEBATCH_PYTHON"
	cacheVariable  = "DEBATCH_CACHE"
)

// ErrNotInstalled is a fault of the machine, and not of a schema, stylesheet or document.
var ErrNotInstalled = errors.New("the XML engine cannot start")

type python struct {
	Executable string
	// Tag tells apart the Pythons that need different builds of lxml.
	Tag string
}

// describePython fails on a Python that is too old for the worker.
const describePython = `import json, sys, sysconfig
assert sys.version_info >= (3, 9)
tag = "-".join([sys.implementation.cache_tag + getattr(sys, "abiflags", ""), sysconfig.get_platform()])
print(json.dumps({"Executable": sys.executable, "Tag": tag}))`

func findPython(ctx context.Context) (*python, error) {
	names := []string{"python3", "python", "py"}
	if chosen := os.Getenv(pythonVariable); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		var found python
		out, err := exec.CommandContext(ctx, name, "-I", "-c", describePython).Output()
		if err == nil && json.Unmarshal(out, &found) == nil {
			return &found, nil
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, fmt.Errorf("%w: XSD and XSLT need Python 3.9 or later, with pip, and %q is not that: install it, or set %s to its path",
		ErrNotInstalled, names[0], pythonVariable)
}

// lxml returns a folder in the user's cache with one build of lxml, which pip chooses by
// options. The folder appears whole, so processes may race to install it.
func (p *python) lxml(ctx context.Context, tag string, options ...string) (string, error) {
	cache, err := cacheFolder()
	if err != nil {
		return "", fmt.Errorf("%w: %w: set %s to a folder for lxml", ErrNotInstalled, err, cacheVariable)
	}
	folder := filepath.Join(cache, "lxml-"+lxmlVersion+"-"+tag)
	if exists(folder) {
		return folder, nil
	}
	draft, err := os.MkdirTemp(cache, ".install-")
	if err != nil {
		return "", fmt.Errorf("%w: %w: set %s to a folder for lxml", ErrNotInstalled, err, cacheVariable)
	}
	defer os.RemoveAll(draft)

	target := filepath.Join(draft, "lxml")
	pip := exec.CommandContext(ctx, p.Executable, slices.Concat([]string{
		"-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input", "--no-user", "--no-compile",
		"--no-deps", "--only-binary", ":all:", "--target", target, "lxml==" + lxmlVersion,
	}, options)...)
	pip.Dir = draft // -m imports from the working directory
	pip.Env = append(pip.Environ(), "PIP_REQUIRE_VIRTUALENV=false")
	if out, err := pip.CombinedOutput(); err != nil {
		out = bytes.TrimSpace(out)
		return "", fmt.Errorf("%w: the first use needs pip and a package index, to install lxml %s in %s: %w: %s",
			ErrNotInstalled, lxmlVersion, cache, err, out[bytes.LastIndexByte(out, '\n')+1:])
	}
	if err := os.Rename(target, folder); err != nil && !exists(folder) {
		return "", fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	return folder, nil
}

func cacheFolder() (string, error) {
	folder := os.Getenv(cacheVariable)
	if folder == "" {
		users, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		folder = filepath.Join(users, "debatch")
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	return filepath.Abs(folder)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Interpreter returns the Python that workers use, and the folder of its lxml.
func Interpreter(ctx context.Context) (executable, lxml string, err error) {
	p, err := findPython(ctx)
	if err != nil {
		return "", "", err
	}
	lxml, err = p.lxml(ctx, p.Tag)
	return p.Executable, lxml, err
}
