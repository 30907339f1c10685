package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"

	"tweetner/embeddings"
	"tweetner/tagger"
	"tweetner/training/corpus"
	"tweetner/training/fit"
)

// files reads each input once, for all runs.
type files struct {
	sums     cache[[]byte]
	posts    cache[[]corpus.Post]
	vectors  cache[*embeddings.Vectors]
	clusters cache[fit.Clusters]
	models   cache[*tagger.Model]
}

func newFiles() *files {
	return &files{
		sums:     cache[[]byte]{read: checksum},
		posts:    cache[[]corpus.Post]{read: corpus.Read},
		vectors:  cache[*embeddings.Vectors]{read: embeddings.ReadVectors},
		clusters: cache[fit.Clusters]{read: fit.ReadClusters},
		models:   cache[*tagger.Model]{read: tagger.Open},
	}
}

type cache[T any] struct {
	read    func(path string) (T, error)
	entries sync.Map
}

func (c *cache[T]) get(path string) (T, error) {
	entry, _ := c.entries.LoadOrStore(path, sync.OnceValues(func() (T, error) { return c.read(path) }))
	return entry.(func() (T, error))()
}

func (f *files) data(in inputs, dev string) (data fit.Data, err error) {
	for _, path := range in.Train {
		data.Train = append(data.Train, fit.File(path))
	}
	data.Dev = []fit.Source{fit.File(dev)}
	if in.Vectors != "" {
		data.Vectors, err = f.vectors.get(in.Vectors)
	}
	if in.Clusters != "" && err == nil {
		data.Clusters, err = f.clusters.get(in.Clusters)
	}
	if in.UPOS != "" && err == nil {
		data.UPOS, err = f.models.get(in.UPOS)
	}
	return data, err
}

// identify hashes settings and the content of files, so that a changed input is never taken for a finished run.
func (f *files) identify(settings any, paths []string) (string, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(settings); err != nil {
		return "", err
	}
	for _, path := range paths {
		var sum []byte
		if path != "" {
			var err error
			if sum, err = f.sums.get(path); err != nil {
				return "", err
			}
		}
		fmt.Fprintf(hash, "%x\n", sum)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil)), nil
}

func checksum(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}
