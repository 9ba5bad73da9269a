dnl autoreconf -i && ./configure && make install pkgdir=SITE-PACKAGES/demo
AC_INIT([demo], [1.0])
AM_INIT_AUTOMAKE([foreign])
LT_INIT([disable-static])

THEROCK_CHECK_ROCM([HIP], [hip])

dnl The one line.
THEROCK_RPATHS([WHEEL_RPATHS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
