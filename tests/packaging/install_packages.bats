#!/usr/bin/env bats
# scripts/install-packages, with the real apt and dpkg confined to a folder.

load ../support/common

setup() {
	needs_root
	needs apt-get python3
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p package/DEBIAN repository root/etc/apt/{apt.conf,preferences}.d root/var/log/apt \
		root/var/{lib/apt/lists,cache/apt/archives}/partial root/var/lib/dpkg/{info,updates}
	touch package/installed root/var/lib/dpkg/status
	printf '%s\n' 'Package: wanted' 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: none' |
		tee repository/Packages >package/DEBIAN/control
	dpkg-deb -b package repository/wanted.deb
	printf '%s\n' 'Filename: ./wanted.deb' "Size: $(stat -c %s repository/wanted.deb)" \
		"SHA256: $(sha256sum <repository/wanted.deb | cut -c1-64)" >>repository/Packages
	echo "deb [trusted=yes] copy:$PWD/repository ./" >root/etc/apt/sources.list
	cat >apt.conf <<-END
		Dir "$PWD/root";
		Dir::State::status "$PWD/root/var/lib/dpkg/status";
		APT::Sandbox::User "root";
		DPkg::Options { "--root=$PWD/root"; "--log=/dev/null"; };
	END
	export APT_CONFIG=$PWD/apt.conf DPKG_ADMINDIR=$PWD/root/var/lib/dpkg
	cp "$ROOT/scripts/install-packages" .
	printf '%s\n' 'good wanted' 'bad unheard-of' >packages.txt
}

@test "it waits for each of apt's locks, and then installs" {
	# Holds all four, and lets go of each only once install-packages has said that it waits for it.
	python3 - <<-'END'
		import fcntl, subprocess
		names = "lib/apt/lists/lock", "lib/dpkg/lock-frontend", "lib/dpkg/lock", "cache/apt/archives/lock"
		held = {name: open("root/var/" + name, "w") for name in names}
		for lock in held.values():
		    fcntl.lockf(lock, fcntl.LOCK_EX)
		installer = subprocess.Popen(["./install-packages", "good"], stderr=subprocess.PIPE, text=True)
		for line in installer.stderr:
		    print(line, end="")
		    for name in [name for name in held if line.startswith("Waiting") and name + "." in line]:
		        held.pop(name).close()
		assert installer.wait() == 0 and not held, held
	END
	[[ -e root/installed ]]
}

@test "any other failure ends it, with apt's message" {
	run -1 ./install-packages bad
	holds "$output" "Unable to locate package unheard-of"
}
