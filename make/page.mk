# The web page that convert/page/page.c builds in, and the checks on its scripts.

PAGE_START := $(BUILD)/generated/page_start.html
ALL_CPPFLAGS += -DPAGE_START_FILE='"$(PAGE_START)"'

$(PAGE_START): $(filter-out %.c %.h,$(wildcard convert/page/*))
	@mkdir -p $(@D)
	convert/page/assemble >$@

$(call object,convert/page/page.c): $(PAGE_START)

.PHONY: lint-page

# Only Debian's own build of node looks for modules where Debian puts them.
lint-page:
	tsc -p convert/page
	NODE_PATH=/usr/share/nodejs eslint --format unix --ext .js,.mjs convert/page tests/convert tests/consumers
