CFLAGS := -O1 $(shell pkg-config --cflags tracy-opencl)
LIBS := $(shell pkg-config --libs tracy-opencl)
STATIC_LIBS := $(patsubst -ltracy_opencl,-l:libtracy_opencl.a,$(shell pkg-config --static --libs tracy-opencl))

all: shared static

shared: pipeline.c
	$(CC) $(CFLAGS) -DTRACY_ENABLE $< $(LIBS) -o $@

static: pipeline.c
	$(CC) $(CFLAGS) -DTRACY_ENABLE $< $(STATIC_LIBS) -o $@

off: pipeline.c
	$(CC) $(CFLAGS) $< -lOpenCL -o $@

%: %.c
	$(CC) $(CFLAGS) -DTRACY_ENABLE $< $(LIBS) -o $@
