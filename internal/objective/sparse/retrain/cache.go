package retrain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// cacheSize bounds the cached models, in bytes. Each trial page that is opened adds one.
const cacheSize = 1 << 30

// cacheSuffix ends a cached model's name. Its number rises when models gain something that older
// ones in the cache lack: since 2, the values that fill gaps.
const cacheSuffix = "-2.npz"

// CacheDir returns the user's folder for models, or "" if there is none.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "sparsesweep", "models")
}

// trim deletes the oldest models that do not fit in size. The newest always stays. What it cannot
// read or delete, it leaves.
func trim(dir string, size int64) {
	entries, _ := os.ReadDir(dir)
	var models []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(info.Name()) == ".npz" {
			models = append(models, info)
		}
	}
	slices.SortFunc(models, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, model := range models {
		if size -= model.Size(); size < 0 && i > 0 {
			_ = os.Remove(filepath.Join(dir, model.Name()))
		}
	}
}
