# make && make install pkgdir=SITE-PACKAGES/demo

CPPFLAGS += $(shell therock-config --cflags)
LDLIBS += $(shell therock-config --libs)

# The one line: ext.so finds ROCm from inside a Python package, wherever pip puts the two.
LDFLAGS += $(shell therock-config --rpaths)

pkgdir = site-packages/demo

ext.so: ext.c
	$(CC) -shared -fPIC $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $< $(LDLIBS) -o $@

install: ext.so
	install -D $< '$(DESTDIR)$(pkgdir)/$<'

clean:
	rm -f ext.so

.PHONY: install clean
