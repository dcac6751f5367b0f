# make [AR20C=path/to/ar20c] && build/game build/shaders.ar20a
AR20C ?= ar20c
RUNTIME ?= ../../runtime

build/game: main.c build/uniforms.h $(RUNTIME)/ar20_runtime.c $(RUNTIME)/ar20_runtime.h
	$(CC) $(CFLAGS) -Ibuild -I$(RUNTIME) $(filter %.c,$^) -o $@

# One run makes both targets (GNU Make 4.3). The depfile adds the shaders and all that they include.
build/shaders.ar20a build/uniforms.h &: ar20c.toml
	$(AR20C) build --verbose --depfile build/shaders.d

-include build/shaders.d
