//! Making, joining and leaving a space, and removing members.

use anyhow::{Context, Result, ensure};
use hansard_home::Lock;
use hansard_model::Uid;
use hansard_request::Refusal;

use crate::link::Link;
use crate::remote::{Location, Remote};
use crate::roster::{Peer, Roster, plain_name};
use crate::seal::Secret;
use crate::sharing::Sharing;
use crate::space::{Key, Space};
use crate::view::{DeviceView, Joined};

impl Sharing<'_> {
    /// A member keeps one key and name in every space, so that teammates see one author.
    fn new_space(&self, location: Location, key: &Key, name: Option<&str>) -> Result<Space> {
        let spaces = Space::all(&self.store.home)?;
        let known = spaces.iter().find(|space| space.id == key.id);
        let like = known.or(spaces.first());
        let member = key.member.clone().or(like.map(|space| space.member.clone())).unwrap_or_else(Secret::generate);
        if known.is_some_and(|known| known.member != member) {
            return Err(Refusal::invalid(
                "this store is in that space as another member; run `hansard sync leave` first",
            ));
        }
        let user = || ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| self.store.home.variable(name));
        let name = name.map(str::to_owned).or(like.map(|space| space.member_name.clone())).or_else(user);
        Ok(Space {
            id: key.id,
            location,
            owner: key.owner.clone(),
            roster: Roster { number: 1, keys: vec![key.secret.clone()], ..Roster::default() },
            member,
            member_name: plain_name(&name.unwrap_or_default()),
            device: Secret::generate(),
            former: known.into_iter().flat_map(|known| known.former.iter().chain([&known.device])).cloned().collect(),
            projects: known.map(|known| known.projects.clone()).unwrap_or_default(),
        })
    }

    fn link(&self, space: Space) -> Result<Link<'_>> {
        Link::open(&self.store.home, &self.store.config, space, &|_| {})
    }

    pub fn sync_init(&self, url: &str, name: Option<&str>) -> Result<Joined> {
        let (location, _lock) = (Location::parse(url, &self.store.home)?, self.store.home.lock(Lock::Sync)?);
        if let Location::Folder(path) = &location {
            std::fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        }
        let secret = Secret::generate();
        let key = Key { id: Uid::of(&["space", secret.expose()]), owner: String::new(), secret, member: None };
        let mut space = self.new_space(location, &key, name)?;
        space.owner = space.member.signer();
        let mut link = self.link(space)?;
        let is_made = Roster::list(&link.remote, 0)?.is_empty()
            && link.space.roster.publish(&link.remote, &link.space, Vec::new())?;
        if !is_made {
            return Err(Refusal::invalid(format!(
                "{url} holds a space already; `hansard sync join` joins it, with its key"
            )));
        }
        link.space.save(&self.store.home)?;
        link.publish_card()?;
        link.meet_peers()?;
        Ok(Joined { url: link.space.location.url(), key: Some(link.space.key(false)?), member: link.space.member_name })
    }

    /// Joining again updates the address, or lets in a device that was left out of a change of key.
    pub fn sync_join(&self, url: &str, key: &str, name: Option<&str>) -> Result<Joined> {
        let (location, key) = (Location::parse(url, &self.store.home)?, Key::parse(key)?);
        let (remote, _lock) = (Remote::open(&location, &self.store.home)?, self.store.home.lock(Lock::Sync)?);
        let rosters = Roster::list(&remote, 0)?;
        ensure!(
            !rosters.is_empty(),
            Refusal::not_found(format!("there is no space at {url}; `hansard sync init` makes one"))
        );
        let signed = rosters.iter().find_map(|listed| {
            Roster::fetch(&remote, key.id, &key.owner, std::slice::from_ref(&key.secret), listed)
                .map(Result::ok)
                .transpose()
        });
        let roster = signed
            .transpose()?
            .ok_or_else(|| Refusal::invalid(format!("that is not the key of the space at {url}")))?;
        let roster =
            roster.ok_or_else(|| Refusal::invalid("that key has been replaced; ask a member for the present one"))?;
        let mut link = self.link(Space { roster, ..self.new_space(location, &key, name)? })?;
        link.state.refused.clear();
        let peers = link.meet_peers()?.0;
        if let Some(own) = peers.iter().find(|peer| peer.author.is_none()) {
            link.space.member_name.clone_from(&own.card.member_name);
        }
        if let Some(last) = link.space.former.last().cloned() {
            let is_in =
                peers.iter().any(|peer| peer.card.signer == last.signer() && peer.is_active(&link.space.roster));
            if is_in {
                link.space.former.pop();
                link.space.device = last;
            } else if !peers.iter().any(|peer| peer.card.signer == last.signer()) {
                // It was left out of a change of key, so nobody reads its bundles, and all of it has to go again.
                link.state.marks.clear();
                link.state.retracted = 0;
            }
        }
        link.publish_card()?;
        link.space.save(&self.store.home)?;
        (link.state.failures, link.state.trouble) = (0, None);
        link.meet_peers()?;
        link.save()?;
        Ok(Joined { url: link.space.location.url(), member: link.space.member_name, key: None })
    }

    /// The key for a teammate, or with `as_member` for another machine of one's own.
    pub fn sync_key(&self, space: Option<&str>, as_member: bool) -> Result<String> {
        let _lock = self.store.home.lock(Lock::Sync)?;
        let mut link = self.link(Space::called(&self.store.home, space)?)?;
        ensure!(link.follow_rosters()?, "the present key is not known, because {}", link.broken_chain());
        link.space.key(as_member)
    }

    /// Deletes this store's keys to a space. What it pulled and what it pushed both stay.
    pub fn sync_leave(&self, space: Option<&str>) -> Result<String> {
        let _lock = self.store.home.lock(Lock::Sync)?;
        let space = Space::called(&self.store.home, space)?;
        self.store.writable()?.write(|tx| tx.drop_sharing(&space.id.to_string()))?;
        std::fs::remove_file(space.file(&self.store.home))?;
        Ok(space.location.url())
    }

    pub fn devices(&self, space: Option<&str>) -> Result<Vec<DeviceView>> {
        let _lock = self.store.home.lock(Lock::Sync)?;
        let mut link = self.link(Space::called(&self.store.home, space)?)?;
        link.follow_rosters()?;
        let peers = link.meet_peers()?.0;
        link.views(&peers)
    }

    /// Removes a member with all their devices, or one device, and changes the key. Returns the devices that went.
    pub fn remove_from_space(&self, space: Option<&str>, who: &str) -> Result<Vec<DeviceView>> {
        let _lock = self.store.home.lock(Lock::Sync)?;
        let mut link = self.link(Space::called(&self.store.home, space)?)?;
        ensure!(
            link.space.member.signer() == link.space.owner,
            Refusal::invalid("only the member who made the space can remove anyone")
        );
        ensure!(link.follow_rosters()?, "nobody was removed, because {}", link.broken_chain());
        let (mut peers, own) = (link.meet_peers()?.0, link.device_id()?);
        peers.retain(|peer| peer.is_active(&link.space.roster));
        let (going, staying): (Vec<_>, Vec<_>) = peers.into_iter().partition(|peer| {
            peer.author.as_ref().is_some_and(|author| author.eq_ignore_ascii_case(who)) || peer.id == who
        });
        if going.is_empty() {
            return Err(Refusal::not_found(format!(
                "`{who}` is no other member and no device; `hansard sync members` lists them"
            )));
        } else if going.iter().any(|peer| peer.id == own) {
            return Err(Refusal::invalid("that is this device; remove it from another, or run `hansard sync leave`"));
        }
        link.remove_devices(&going, staying)?;
        link.views(&going)
    }
}

impl Link<'_> {
    fn views(&self, peers: &[Peer]) -> Result<Vec<DeviceView>> {
        let own = self.device_id()?;
        let view = |peer: &Peer| DeviceView {
            device: peer.id.clone(),
            device_name: peer.card.device_name.clone(),
            member: peer.author.clone().unwrap_or_else(|| self.space.member_name.clone()),
            joined: peer.card.joined,
            is_mine: peer.author.is_none(),
            is_this_device: peer.id == own,
            is_owner: peer.card.member == self.space.owner,
            removed: !peer.is_active(&self.space.roster),
        };
        let mut views: Vec<_> = peers.iter().map(view).collect();
        views.sort_by(|a, b| (&a.member, a.joined).cmp(&(&b.member, b.joined)));
        Ok(views)
    }
}
