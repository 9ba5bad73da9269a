# "make deb" makes acme-kernels.deb. "make install" suits any other kind of package.

kernelsdir = /usr/share/libtherock/kernels.d

deb: acme-kernels.deb

acme-kernels.deb: acme.conf saxpy.hip control
	rm -rf root
	$(MAKE) install DESTDIR=root
	install -D -m 644 control root/DEBIAN/control
	dpkg-deb --root-owner-group --build root $@

install:
	install -D -m 644 acme.conf '$(DESTDIR)$(kernelsdir)/acme.conf'
	install -D -m 644 saxpy.hip '$(DESTDIR)$(kernelsdir)/acme/saxpy.hip'

clean:
	rm -rf root acme-kernels.deb

.PHONY: deb install clean
