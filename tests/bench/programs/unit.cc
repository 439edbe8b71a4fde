// Much of the standard library in one unit: slow to compile, and with large debug information.
#include <algorithm>
#include <deque>
#include <map>
#include <regex>
#include <set>
#include <sstream>
#include <unordered_map>

extern "C" size_t unit()
{
	std::ostringstream out;
	for (int i = 0; i < 2000; i++)
		out << "item" << i * 7919 % 1000 << ' ';
	const std::string text = out.str();
	const std::regex word(R"([a-z]+(\d+))");
	std::map<std::string, std::set<long> > places;
	std::unordered_map<std::string, std::deque<int> > numbers;
	std::for_each(std::sregex_iterator(text.begin(), text.end(), word), {},
		      [&](const std::smatch &match) {
			      places[match.str()].insert(match.position());
			      numbers[match.str()].push_front(std::stoi(match[1]));
		      });
	return places.size() + numbers.size();
}
