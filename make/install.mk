# The library, the manual pages, and the ways to ship: install, deb and static.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

VERSION := $(shell sed -n 's/.*XTR_VERSION "\(.*\)"/\1/p' base/version.h)
SONAME := libxtr.so.0
LIBRARY := $(BUILD)/lib/$(SONAME)
COMMANDS := $(notdir $(PROGRAMS))
MAN_PAGES := $(COMMANDS:%=$(BUILD)/man/%.1)
DOCS := README.md LICENSE $(wildcard docs/*) schemas/profile.schema.json \
	$(wildcard examples/hottest_*)

INSTALLED := $(COMMANDS:%=$(BINDIR)/%) $(LIBDIR)/$(SONAME) $(LIBDIR)/libxtr.so \
	$(LIBDIR)/pkgconfig/xtr.pc $(INCLUDEDIR)/xtr.h $(COMMANDS:%=$(DATADIR)/man/man1/%.1) \
	$(COMMANDS:%=$(DATADIR)/bash-completion/completions/%) $(ZSHDIR)/_xtr $(UNITDIR)/xrec.service \
	$(DOCS:%=$(DATADIR)/doc/xtr/%)

.PHONY: installable install uninstall deb static

all: $(LIBRARY)

$(LIBRARY): $(call object,lib/xtr.c) $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--exclude-libs,ALL -o $@ $^ $(LIBS)

$(BUILD)/man/%.1: packaging/man/%.scd packaging/man/expand $(BUILD)/bin/%
	@mkdir -p $(@D)
	packaging/man/expand $(BUILD)/bin/$* $< >$@.scd
	scdoc <$@.scd >$@

installable: all $(MAN_PAGES)

test-programs: $(MAN_PAGES)

install:
	@scripts/install-packages build
	@$(MAKE) -s $(JOBS) installable
	install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(LIBRARY)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libxtr.so"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" lib/xtr.h
	sed 's|@VERSION@|$(VERSION)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' lib/xtr.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/xtr.pc"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" $(MAN_PAGES)
	@for command in $(COMMANDS); do install -D -m 644 packaging/completion/xtr.bash \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/$$command" || exit; done
	install -D -m 644 packaging/completion/xtr.zsh "$(DESTDIR)$(ZSHDIR)/_xtr"
	sed 's|@BINDIR@|$(BINDIR)|' packaging/xrec.service | install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/xrec.service"
	@for file in $(DOCS); do install -D -m 644 $$file "$(DESTDIR)$(DATADIR)/doc/xtr/$$file" || exit; done
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

uninstall:
	rm -f $(INSTALLED:%="$(DESTDIR)%")
	[ ! -d "$(DESTDIR)$(DATADIR)/doc/xtr" ] || find "$(DESTDIR)$(DATADIR)/doc/xtr" -type d -empty -delete

deb:
	@scripts/install-packages build deb
	@packaging/make-deb $(BUILD) $(VERSION)

# The linker warns of any use of dlopen(), which library_load() never reaches in this build.
static:
	@scripts/install-packages build
	@$(MAKE) -s $(JOBS) $(BUILD)/static/xrec
	@ls -l $(BUILD)/static/xrec

$(BUILD)/static/xrec: $(call object,record/xrec.c packaging/elfutils_0_192.c) $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -static -s -o $@ $^ $(LIBS)
