"""The units and scales that code knows, in English, German, Russian and Chinese.

Two values in different units of this table are different facts, whatever their digits. Any other
word after a number may be a synonym or a translation, and is left to a model.
"""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    factor: Decimal = Decimal(1)
    variant: str = ""
    """Tells working days from calendar days, and Canadian dollars from Australian ones."""

    @property
    def is_money(self) -> bool:
        return self.dimension.isupper()


RATIO = Unit("ratio")
PERCENT = Unit("ratio", Decimal("0.01"))
MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER, YEAR = (
    Unit("time", Decimal(minutes)) for minutes in (1, 60, 1440, 10080, 43830, 131490, 525960)
)

# A row has a dimension[:variant], a factor and spellings. A currency's dimension is in capitals.
# A spelling of one letter, or with a capital, matches in that case only. `_` is a space or hyphen.
_UNITS = r"""
ratio:points .01 (?:percent(?:age)?|%)_points? pp ppts? prozentpunkt\w* п\.\s?п\. 个百分点
ratio:points .0001 basis_points? bps? basispunkt\w* 个?基点
ratio .01 % ％ per_?cent pct prozent\w* процент\w*
time:working 1440 (?:working|business|work|trading)_?days? (?:arbeits|werk)tag\w* рабоч\w+_д\w+
time:working 1440 个?工作日
time:calendar 1440 calendar_days? kalendertag\w* календарн\w+_д\w+ 个?(?:自然|日历)日
time 1/60000 ms milliseconds? millisekunden? мс 毫秒
time 1/60 s secs? seconds? sekunden? секунд\w* сек 秒钟?
time 1 mins? minutes? minuten минут\w* мин 分钟
time 60 h hrs? hours? \w*stunden? std час(?:а|ов|ам|ах)? ч 个?小时
time 1440 days? \w*tag(?:e[ns]?|es)? день дн(?:я|ей|ям|ях) сут(?:ки|ок) 天
time 10080 weeks? wks? wochen? недел\w+ 周(?![年岁]) 个?星期
time 20160 fortnights?
time 43830 months? monat(?:e[ns]?|s)? месяц\w* 个月
time 525960 years? yrs? jahr(?:e[ns]?|s)? лет год(?:а|у|ом|ы|ов|ах)? гг?\. 年 周?岁
time 5259600 decades? jahrzehnte?n? десятилети\w+
length 1e-9 nm nanomet(?:re|er)[sn]? нм 纳米
length 1e-6 [µμ]m microns? mi[ck]romet(?:re|er)[sn]? мкм 微米
length .001 mm millimet(?:re|er)[sn]? мм миллиметр\w* 毫米
length .01 cm [cz]entimet(?:re|er)[sn]? см сантиметр\w* 厘米
length 1 m met(?:re|er)[sn]? м метр\w* 米
length 1000 kms? kilomet(?:re|er)[sn]? км километр\w* 公里 千米
length .0254 inch(?:es)? zoll дюйм\w* 英寸
length .3048 ft f(?:oo|ee)t fuß фут(?:а|ов)? 英尺
length .9144 yds? yards? ярд\w* 码
length 1609.344 mi miles? meilen? мил[ьяие] 英里
area 1 m[²2] sq\.?_?m square_met(?:re|er)s? qm quadratmetern? м[²2] кв\.\s?м 平方米
area 1e6 km[²2] sq\.?_?km square_kilomet(?:re|er)s? quadratkilometern? км[²2] 平方(?:公里|千米)
area .09290304 ft² sq\.?_?ft square_f(?:oo|ee)t 平方英尺
area 2589988.11 sq\.?_?mi square_miles? quadratmeilen? 平方英里
area 1e4 ha hectares? hektar га гектар\w* 公顷
area 4046.856 acres? акр(?:а|ов)? 英亩
volume .001 ml cc millilit(?:re|er)[sn]? мл миллилитр\w* 毫升
volume .01 cl centilit(?:re|er)s?
volume 1 l L lit(?:re|er)[sn]? л литр\w* 升
volume 1000 m[³3] cubic_met(?:re|er)s? kubikmetern? м[³3] 立方米
volume 3.785412 gal gallons? галлон\w* 加仑
volume .005 tsp teaspoons?
volume .015 tbsp tablespoons?
mass 1e-6 [µμu]g mcg mi[ck]rogramm?s? мкг 微克
mass .001 mg milligramm?s? мг миллиграмм\w* 毫克
mass 1 g gramm?e?s? г грамм\w* 克
mass 1000 kgs? kilo(?:gramm?)?s? кг килограмм\w* 公斤 千克
mass 1e6 t (?:metric_)?ton(?:ne)?s? tonnen т тонн\w* 吨
mass 28.349523 oz ounces?
mass 453.59237 lbs? pounds? pfund фунт\w* 磅
speed 1 km/h kph kmh kilomet(?:re|er)s?_(?:per|an)_hour км/ч
speed 1.609344 mph miles?_(?:per|an)_hour
celsius 1 [°º]\s?[CС] ℃ (?:degrees?|grad)_(?:celsius|c) 摄氏度
fahrenheit 1 [°º]\s?F ℉ (?:degrees?|grad)_(?:fahrenheit|f) 华氏度
data 1 bytes?
data 1e3 ki?b kilobytes? кб
data 1e6 Mi?B mb megabytes? Мб МБ
data 1e9 Gi?B gb gigabytes? Гб ГБ
data 1e12 ti?b terabytes? тб
bandwidth 1 mbps mbit/s
bandwidth 1000 gbps gbit/s
power 1 W watts? Вт
power 1e3 kw kilowatts? квт 千瓦
power 1e6 MW megawatts? МВт 兆瓦
power 1e9 gw gigawatts? гвт
energy 1 kwh kilowatt_hours? 千瓦时
energy 1e3 mwh megawatt_hours?
energy 1e6 gwh gigawatt_hours?
voltage 1 V volts?
voltage 1e3 kv kilovolts?
current 1 amps? amperes?
current .001 mA milliamps?
frequency 1 hz hertz гц
frequency 1e3 khz кгц
frequency 1e6 mhz мгц
frequency 1e9 ghz ггц
pressure 1 kpa
pressure 100 bar
pressure 6.894757 psi
DOLLAR:us 1 US\s?\$ usd u\.?s\.?_dollars? 美元
DOLLAR:ca 1 CA?\$ CAD canadian_dollars?
DOLLAR:au 1 AU?\$ AUD australian_dollars?
DOLLAR:hk 1 HK\$ HKD hong_kong_dollars? 港[元币]
DOLLAR:sg 1 SG?\$ SGD singapore_dollars?
DOLLAR:nz 1 NZ\$ NZD
DOLLAR 1 \$ dollars? bucks доллар\w* долл
DOLLAR .01 ¢ cents?
EUR 1 € eur euros? евро 欧元
EUR .01 cents?
GBP 1 £ gbp pounds?(?:_sterling)? quid pfund фунт\w* 英镑
GBP .01 p pence
JPY 1 [¥￥] jpy (?:japanese_)?yen иен\w* 日元 円
CNY 1 [¥￥] cny rmb yuan renminbi юан\w+ 元 人民币
RUB 1 ₽ RUB ro?ubles? rubel рубл\w+ руб 卢布
INR 1 ₹ inr Rs\.? rupees?
CHF 1 chf (?:swiss_)?francs? franken
KRW 1 ₩ KRW
PLN 1 PLN zł z[lł]otys?
SEK 1 SEK kr kron(?:a|or)
NOK 1 NOK kr kroner?
DKK 1 DKK kr kroner?
BRL 1 R\$ BRL reais
MXN 1 MXN pesos?
ZAR 1 ZAR rand
"""
_SCALES = {
    10**12: r"trillions?|tn|trn|billionen|трлн\.?|триллион\w*|万亿",
    10**9: r"billions?|bn|bln|milliarden?|mrd\.?|млрд\.?|миллиард\w*|十亿",
    10**8: "[亿億]",
    10**7: "crores?|千万",
    10**6: r"million(?:s|en)?|mn|mln|mio\.?|млн\.?|миллион\w*|百万",
    10**5: "lakhs?",
    10**4: "[万萬]",
    10**3: r"thousands?|tausend|tsd\.?|тысяч\w*|тыс\.?|千(?![米克瓦])",
    10**2: "hundred|百(?!分)",
    12: "dozen",
}
# A word must end here. A sign or a Chinese character needs no space after it.
_END = r"(?:(?<![a-zа-яё])|(?![a-zа-яёäöüß²³&]))"
SCALE = re.compile(f"(?:{'|'.join(f'({words})' for words in _SCALES.values())}){_END}", re.I)
SCALE_LETTERS = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}


def scale_of(match: re.Match[str]) -> int:
    """The factor that a match of `SCALE` names."""
    return list(_SCALES)[(match.lastindex or 1) - 1]


def units_at(text: str, start: int) -> tuple[list[Unit], int]:
    """The units with the longest name at `start`, and where it ends. "pounds" names two."""
    found = [(unit, m.end()) for unit, name in _names() if (m := name.match(text, start))]
    end = max((end for _, end in found), default=start)
    by_dimension: dict[str, Unit] = {}
    for unit in (unit for unit, stop in found if stop == end):
        by_dimension.setdefault(unit.dimension, unit)
    return list(by_dimension.values()), end


@cache
def _names() -> list[tuple[Unit, re.Pattern[str]]]:
    names = []
    for row in _UNITS.strip().splitlines():
        kind, factor, *spellings = row.split()
        dimension, _, variant = kind.partition(":")
        above, _, below = factor.partition("/")
        cased = (s if len(s) == 1 or s != s.lower() else f"(?i:{s})" for s in spellings)
        pattern = "|".join(cased).replace("_", r"[\s-]").replace(r"\w*", r"\w{0,20}")
        # Chinese has no spaces, so a wildcard that took its characters would take whole clauses.
        pattern = pattern.replace(r"\w", "[a-zа-яёäöüß]")
        unit = Unit(dimension, Decimal(above) / Decimal(below or 1), variant)
        names.append((unit, re.compile(f"(?:{pattern})(?i:{_END})")))
    return names
