// Spends MILLISECONDS of CPU on four threads, in many templated and inlined functions, libc and the kernel.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

static volatile double sink;

template <int Level> __attribute__((noinline)) double descend(std::mt19937 &random)
{
	double sum = 0;
	for (int i = 0; i < 40; i++)
		sum += std::sin(random() * 1e-9 + Level);
	if constexpr (Level > 2)
		sum += random() % 2 ? descend<Level - 1>(random) : descend<Level - 2>(random);
	return sum;
}

static void plan(std::mt19937 &random)
{
	sink = descend<16>(random);
}

static void sort_scans(std::mt19937 &random)
{
	std::vector<double> ranges(2000);
	std::generate(ranges.begin(), ranges.end(), [&] { return random() % 5000; });
	std::stable_sort(ranges.begin(), ranges.end());
	sink = ranges[1000];
}

static void index_names(std::mt19937 &random)
{
	std::map<std::string, std::vector<int>> names;
	for (int i = 0; i < 300; i++)
		names["a landmark with a long name " + std::to_string(random() % 100)].push_back(i);
	sink = names.size();
}

static void log_lines(std::mt19937 &random)
{
	static const std::regex reading("(\\w+)=([0-9.]+)");
	std::ostringstream line;
	std::smatch match;
	line << "time " << clock() << " range=" << random() / 1e3;
	std::string text = line.str();
	sink = std::regex_search(text, match, reading);
}

int main(int argc, char **argv)
{
	clock_t end = (argc > 1 ? atol(argv[1]) : 1000) * (CLOCKS_PER_SEC / 1000);
	std::vector<std::thread> threads;
	for (auto work : {plan, sort_scans, index_names, log_lines})
		threads.emplace_back([=] {
			for (std::mt19937 random; clock() < end;)
				for (int i = 0; i < 20; i++)
					work(random);
		});
	for (auto &thread : threads)
		thread.join();
}
