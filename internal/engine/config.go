package engine

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"tweetner/config"
)

// OptionsFrom returns the options that the model settings give. The caller adds Redis, if any.
func OptionsFrom(c *config.Config, log *zap.Logger) Options {
	return Options{
		Model: c.Model.Path, Device: c.Model.Device, DeviceTimeout: c.Model.DeviceTimeout,
		Workers: c.Model.Workers, BatchTokens: c.Model.BatchTokens, OnnxRuntime: c.Model.OnnxRuntime,
		Unscreened: c.Model.NoScreen, HotRows: c.Redis.HotRows, Log: log,
	}
}

// OpenConfigured opens the configured model with a Redis client of its own, if one is set.
func OpenConfigured(ctx context.Context, c *config.Config, log *zap.Logger) (*Engine, error) {
	o := OptionsFrom(c, log)
	var err error
	if o.Redis, err = c.Redis.Client(); err != nil {
		return nil, err
	}
	if o.Redis == nil {
		return Open(ctx, o)
	}
	e, err := Open(ctx, o)
	if err != nil {
		return nil, errors.Join(err, o.Redis.Close())
	}
	e.closers = append([]func() error{o.Redis.Close}, e.closers...)
	return e, nil
}
