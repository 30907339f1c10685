package config

import (
	"io"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"
)

// Log says what goes to stderr.
type Log struct {
	Level  string `name:"log-level" default:"info" oneof:"debug,info,warn,error" help:"the least serious message that is logged"`
	Format string `name:"log-format" default:"auto" oneof:"auto,json,console" help:"auto is console on a terminal and json elsewhere"`
}

// Logger returns a logger that writes to w as the section says.
func (l Log) Logger(w io.Writer) *zap.Logger {
	fields := zap.NewProductionEncoderConfig()
	fields.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	fields.EncodeDuration = zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(fields)
	f, isFile := w.(*os.File)
	if l.Format == "console" || l.Format == "auto" && isFile && term.IsTerminal(int(f.Fd())) {
		fields.EncodeTime = zapcore.TimeEncoderOfLayout("15:04:05")
		encoder = zapcore.NewConsoleEncoder(fields)
	}
	level, _ := zapcore.ParseLevel(l.Level) // oneof has checked it
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(w)), level))
}
