pkgdir = $(libdir)/site-packages/demo

pkg_LTLIBRARIES = ext.la
ext_la_CPPFLAGS = $(HIP_CFLAGS)
ext_la_LIBADD = $(HIP_LIBS)
ext_la_LDFLAGS = -module -avoid-version $(WHEEL_RPATHS)
