"""Ruby: RSpec."""

from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check


def _checks(package: Package) -> Iterator[Check]:
    if not package.has(".rspec", "spec/spec_helper.rb") and "rspec" not in package.read("Gemfile", "*.gemspec"):
        return
    # Without a lock file nothing was installed for Bundler, which would write one.
    if package.nearest("Gemfile.lock"):
        yield package.slow("bundle exec rspec", absent("bundle"))
    else:
        yield package.slow("rspec", absent("rspec"))


RSPEC = Ecosystem("ruby", ("Gemfile", "*.gemspec", ".rspec", "spec/spec_helper.rb"), _checks)
