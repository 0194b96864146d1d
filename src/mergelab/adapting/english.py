"""Plain English, which stands for the text that a masked model already serves. A causal model writes its own."""

SENTENCES = """\
The ferry leaves at seven, so we should be at the harbour by half past six.
Researchers measured the river's temperature every morning for three years.
She opened the letter, read it twice, and put it back in the drawer.
The council voted on Tuesday to repair the bridge before the winter.
Add the onions to the pan and cook them slowly until they are soft.
Prices rose by 4 percent last year, while wages hardly changed.
Most of the island is covered in forest, and few people live there.
If the program stops with an error, check that the file exists.
He scored twice in the second half, and the visitors never recovered.
The museum's oldest painting was bought from a merchant in 1872.
Doctors advise drinking plenty of water during hot weather.
What time does the library close on Saturdays?
A triangle has three sides, and its angles add up to 180 degrees.
The company said that it would open two new factories next spring.
I have never seen so many birds in one place.
After the war, the city was rebuilt along much wider streets.
Plants use sunlight to turn water and carbon dioxide into sugar.
"We are doing everything we can," the minister told reporters.
Please keep your ticket until the end of the journey.
The novel follows two brothers who inherit a failing farm.
Heavy rain is expected in the north, with strong winds along the coast.
Children learn a language by hearing it spoken around them.
The court ruled that the contract had never been valid.
My grandmother kept bees, and sold the honey at the village market.
The telescope can detect planets that orbit distant stars.
Thank you for your message, which I will answer as soon as I return.
Trains between the two capitals run every hour and take ninety minutes.
The band recorded its first album in a borrowed garage.
Some diseases spread through water, and others through the air.
You can change your password at any time in the settings.
The election was closer than any of the polls had predicted.
It was already dark when they reached the top of the hill.
Copper conducts electricity well, which is why it is used in wires.
Students must hand in their essays by the end of the month.
The hotel is small but clean, and the staff are very friendly.
Nobody knows exactly when the first people arrived in the valley.
A bank lends out most of the money that its customers deposit.
The film was praised for its music, but few people went to see it.
Turn left at the church and follow the road for about two miles.
Whales are mammals, and must come to the surface to breathe.
The police have asked anyone who saw the accident to contact them.
Why do some metals rust while others stay bright?
Her new job pays less, but she no longer has to travel.
The empire reached its greatest size in the second century.
Each computer on the network has an address of its own.
We spent the whole afternoon painting the kitchen yellow.
Farmers in the region grow rice, cotton and several kinds of fruit.
The committee will publish its report early next week.
""".splitlines()
